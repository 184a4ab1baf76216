version: 1
title: Simulated data
data:
  observed: pk_observed.csv
  simulated: {file: pk_simulated.csv.gz, layout: {replicate: REP}}
labels: {TIME: Time}
units: {TIME: h}
defaults: {pred: PRED}
checks:
  - {check: vpc, bins: [0, 5, 30], quantiles: [0.5], figure: {log_y: true}, criteria: {min_bin_count: 20}}
output: {formats: [html]}
