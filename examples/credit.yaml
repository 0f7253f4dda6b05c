# Two predictors that say the same thing.
title: Credit card balances
purpose: Which customers carry a balance
data: data/Credit.csv
formula: Balance ~ Age + Rating + Limit
id: ID
