import java.io.FileReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.StringJoiner;
import weka.classifiers.Classifier;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Fits each case in the folders that are named, and prints one line of JSON for each. record.py runs it. */
public class RecordWeka {
    static Instances read(Path file) throws Exception {
        try (FileReader reader = new FileReader(file.toFile())) {
            Instances rows = new Instances(reader);
            rows.setClassIndex(rows.numAttributes() - 1);
            return rows;
        }
    }

    public static void main(String[] folders) throws Exception {
        for (String folder : folders) {
            String[] command = Files.readString(Path.of(folder, "command")).split(" ");
            Classifier tree = Classifier.forName(command[0], Arrays.copyOfRange(command, 1, command.length));
            tree.buildClassifier(read(Path.of(folder, "training.arff")));

            Instances probes = read(Path.of(folder, "probes.arff"));
            StringJoiner answers = new StringJoiner(", ", "[", "]");
            for (int row = 0; row < probes.numInstances(); row++) {
                double[] shares = tree.distributionForInstance(probes.instance(row));
                // An empty branch of Id3 has no answer.
                answers.add(Arrays.stream(shares).sum() == 0 ? "null" : Arrays.toString(shares));
            }
            // Id3 does not count its leaves, but prints a colon for each.
            long leaves = tree instanceof J48
                    ? (long) ((J48) tree).measureNumLeaves()
                    : tree.toString().chars().filter(letter -> letter == ':').count();
            System.out.println("{\"leaves\": " + leaves + ", \"answers\": " + answers + "}");
        }
    }
}
