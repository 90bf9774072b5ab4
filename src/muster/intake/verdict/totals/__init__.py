"""Tells totals from data.

blocks.py has walk.py go down the table. evidence.py weighs each row that could be a total, and rules.py decides it.
unmarked.py then looks among the rest.
"""
