"""The built-in rules, one family of ops to a file. Importing a file registers its rules."""
