"""Who is asked: the reference, its faulty twins and the real libraries."""
