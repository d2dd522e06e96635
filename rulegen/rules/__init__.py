"""The frozen rule model (model.py), and what a user does with it.

interpreter/ runs rules, and evaluation/ scores them. reasoning/ answers questions about every
possible row, for review/ and shortening/.
"""
