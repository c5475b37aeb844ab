"""Team embeddings, after "Lifted Relational Team Embeddings for Predictive Sport Analytics"."""

from ._models import Embeddings, Relational, TeamEmbeddings

__all__ = ["Embeddings", "Relational", "TeamEmbeddings"]
