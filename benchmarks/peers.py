"""Runs a peer on the rows in a .npy file, puts its answer in their place, and prints the seconds that it took.

It runs in a Python of its own, since igraph is under the GPL and FlowSOM needs older libraries than ours.
"""

import sys
import time

import numpy as np


def leiden(rows: np.ndarray) -> np.ndarray:
    """On the Jaccard graph of 30 neighbors, as PhenoGraph and Seurat build it."""
    import igraph
    from sklearn.neighbors import kneighbors_graph

    near = kneighbors_graph(rows, 30, n_jobs=-1).astype(np.float32)
    shared = (near @ near.T).multiply(near)
    pairs = shared.maximum(shared.T).tocoo()
    once = pairs.row < pairs.col
    graph = igraph.Graph(len(rows), np.column_stack([pairs.row[once], pairs.col[once]]))
    weights = pairs.data[once] / (60 - pairs.data[once])
    return np.array(graph.community_leiden("modularity", weights=weights.tolist()).membership)


def flowsom(rows: np.ndarray) -> np.ndarray:
    """The estimator alone, on its usual grid of 10 by 10, with 20 metaclusters."""
    from flowsom.models import FlowSOMEstimator

    return FlowSOMEstimator(xdim=10, ydim=10, n_clusters=20, seed=0).fit_predict(rows)


def ripser(rows: np.ndarray) -> np.ndarray:
    """How many loops, and how many voids, last until twice the scale of their birth, on 400 landmarks."""
    from ripser import ripser

    diagrams = ripser(rows, maxdim=2, n_perm=min(400, len(rows)))["dgms"]
    return np.array([np.count_nonzero(bars[:, 1] > 2 * bars[:, 0]) for bars in diagrams[1:]])


if __name__ == "__main__":
    method, values = {"leiden": leiden, "flowsom": flowsom, "ripser": ripser}[sys.argv[1]], np.load(sys.argv[2])
    method(values[: 100 if method is ripser else 1000])  # imports and compiles
    start = time.perf_counter()
    labels = method(values)
    print(time.perf_counter() - start)
    np.save(sys.argv[2], labels)
