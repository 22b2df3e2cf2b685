// Unpacks what report/packing.py wrote.

const ARRAYS = { int8: Int8Array, int16: Int16Array, int32: Int32Array, float64: Float64Array };

function inflated(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpackTrees({ packed, layout }) {
  const buffer = await inflated(packed).arrayBuffer();
  let offset = 0;
  return layout.map((entries) => {
    const arrays = {};
    for (const [name, type, length] of entries) {
      const end = offset + length * ARRAYS[type].BYTES_PER_ELEMENT;
      arrays[name] = new ARRAYS[type](buffer.slice(offset, end));
      offset = end;
    }
    return new Tree(arrays);
  });
}
