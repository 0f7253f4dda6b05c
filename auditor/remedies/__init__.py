"""Config changes that might cure a finding, and the trials that show whether they do."""
