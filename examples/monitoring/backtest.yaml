# Fits the earlier years and tests on the latest, which would have shown the trouble before approval.
title: Fuel economy, tested on the latest years
data: ../data/Auto.csv
formula: log(mpg) ~ log(weight) + C(origin)
order: year
holdout: {last: 0.25}
id: name
