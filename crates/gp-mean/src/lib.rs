//! What a wide network learns, from its neural tangent kernel: mean, variance and loss at any time.
