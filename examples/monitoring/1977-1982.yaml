# Later cars go further on a gallon than their weight suggests: `performance` fails, and shows since when.
title: Fuel economy model on the cars of 1977 to 1982
data: ../data/Auto.csv
where: year >= 77
frozen: approved/model.json
order: year
id: name
