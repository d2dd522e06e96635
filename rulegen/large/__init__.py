"""Tables that do not fit in memory: streamed on one machine, or left on a Spark cluster.

passes.py says what such a table must offer, and streamed.py and spark.py offer it. The rest is
written once for both: sample.py makes the first pass, trees.py grows and fitting.py learns.
api/loading.py decides whether a table is large.
"""
