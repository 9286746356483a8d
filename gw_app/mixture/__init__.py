"""The Student-t mixture that proposes features and says which rows belong to them."""
