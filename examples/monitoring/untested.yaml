# The cars of 1980 to 1982 without their mpg. With no outcomes, `drift` runs alone and finds lighter cars.
title: Fuel economy model on cars not yet tested
data: untested.csv
frozen: approved/model.json
id: name
