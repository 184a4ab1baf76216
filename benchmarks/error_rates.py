"""Size, power and coverage, from seeded simulations. Name parts to run only those."""

import sys

import rates_cohort
import rates_replicates

if __name__ == "__main__":
    print("| simulation | result | target | |\n| --- | --- | --- | --- |")
    for part in (*rates_replicates.PARTS, *rates_cohort.PARTS):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
