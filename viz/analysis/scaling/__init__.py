"""How a program scales: a study of its runs, the curves that they give, and the laws that fit them."""
