"""Old names, until their last users have moved."""

from xlmine.reports.sheet_table import CLASSIFY as SHEETS

chosen_roles, build = SHEETS.chosen_roles, SHEETS.build
