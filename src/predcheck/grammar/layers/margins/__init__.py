"""What is written at the edges of panels: counts, the strip of censored fractions and numbers at risk."""
