"""Pictures of a tree: `diagram` says what is drawn, `scene` where, and one module for each format draws it."""
