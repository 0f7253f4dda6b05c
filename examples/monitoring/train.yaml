# Fits the model on the cars of 1970 to 1975. Its model.json, once approved, is copied to approved/.
title: Fuel economy, fitted on 1970 to 1975
data: ../data/Auto.csv
where: year <= 75
formula: log(mpg) ~ log(weight) + C(origin)
covariance: HAC
id: name
