def try_remedies(case, checks, source, loaded):
    return checks, ()
