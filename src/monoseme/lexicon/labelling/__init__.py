"""Making a reference set as the paper does: a person reads sampled documents and says whether they agree."""
