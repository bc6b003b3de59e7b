"""Find the groups of dependent rows, such as one patient's visits, that no fold may separate."""
