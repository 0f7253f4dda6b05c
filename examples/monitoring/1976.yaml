# The first year after approval: no clear change yet.
title: Fuel economy model on the cars of 1976
data: ../data/Auto.csv
where: year == 76
frozen: approved/model.json
id: name
