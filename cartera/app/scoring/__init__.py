"""The path from an applicant to a stored decision."""
