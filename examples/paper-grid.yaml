# The paper's 360 cells: 6 data sets, 2 models, 2 lookbacks, 3 horizons and 5 seeds. It takes days on 2 cores.
#   npm start -- study optimizer --scenario examples/paper-grid.yaml
# Put the files in data/ first; docs/reproduction.md says where they are from.
preset: paper
device: file
seeds: 5
grid:
  data:
    - ../data/ETTh1.csv
    - ../data/ETTh2.csv
    - ../data/ETTm1.csv
    - ../data/ETTm2.csv
    - { name: appliances, files: ../data/energydata_complete.csv, drop: [rv1, rv2] }
    - ../data/rat15.csv
  model: [dlinear, patchtst]
  lookback: [96, 192]
  horizon: [24, 48, 96]
