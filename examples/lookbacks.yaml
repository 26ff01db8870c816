# Is a week of input worth its memory, in every season?
#   npm start -- run readings.csv --scenario examples/lookbacks.yaml
meters: 24
arms: [static, tuned]
splits: 3
grid:
  lookback: [2d, 4d, 7d]
