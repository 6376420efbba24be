"""What the tests share: public data, R, made-up books and real servers."""
