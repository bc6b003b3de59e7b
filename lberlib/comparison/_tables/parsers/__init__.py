"""One parser per data type. Each is fitted on a training column, and then applied to any."""
