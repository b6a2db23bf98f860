"""Prints each migration named on the command line as a C string, without comments or indentation."""
import json
import sys

for path in sys.argv[1:]:
    with open(path, encoding="ascii") as file:
        for line in file:
            words = line.split("--")[0].split()
            if words:
                print(json.dumps(" ".join(words) + " "))
    print(",")
