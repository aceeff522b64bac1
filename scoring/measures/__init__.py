"""The units of counting. Each takes the gold's and a run's rows and gives (TP, FP, FN) by document."""
