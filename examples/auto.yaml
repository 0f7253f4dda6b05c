# A straight line through a curve: the audit fails, and finds the cure.
title: Fuel economy and horsepower
purpose: How fuel economy falls as engines grow
data: data/Auto.csv
formula: mpg ~ horsepower
id: name
