"""The former home of the words for a missing value."""

from hornbeam.data.reading.missing_words import SPREADSHEET_ERRORS as SPREADSHEET_ERRORS
