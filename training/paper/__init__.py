"""The experiments of Yiwere and Rhee (2020), for their recipe, ours and their baseline."""
