"""The steps that every check against replicates takes.

1. Records. `load_study` pairs the observed records with their replicates, and `limits` and `removed` say
   which of them are censored.
2. Correction. `data_sets` holds the observed data and the replicates in one form, `binned` orders them by
   bin, and `correction` moves their values onto a common scale.
3. Summary. One function of the check's own reduces each data set to a few numbers.
4. Comparison. `compare` sets the data's numbers against those of the replicates.
"""
