"""Renders an audit. Decides no verdict and computes no statistic."""
