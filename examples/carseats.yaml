# A sound model: the audit passes.
title: Child car seat sales
purpose: What drives sales in 400 stores
data: data/Carseats.csv
formula: Sales ~ CompPrice + Income + Advertising + Price + ShelveLoc + Age
expect: {Price: negative, Advertising: positive}
