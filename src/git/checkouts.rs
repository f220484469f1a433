//! What a checkout has that its remote does not.
