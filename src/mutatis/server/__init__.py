"""`mutatis serve`: three protocols and a review page over one translator."""
