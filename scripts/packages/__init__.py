"""What scripts/package is made of: the build, what a package holds, and one file for each format."""
