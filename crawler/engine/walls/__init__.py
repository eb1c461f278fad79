"""Walls: answers that stand in for pages, such as maintenance, a bot check, a login or an outage.

A wall is told by its shape. Different URLs give one answer (`answers`, `suspects`), and a witness,
a page known to be good, no longer gives its own (`witnesses`, `checks`). `guard` stands between
the dispatcher and the recorder, and has `holding` keep, release or revoke each suspect's visit.
"""
