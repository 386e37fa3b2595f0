"""The shape of a program: what hangs together, what comes first and what follows."""

import numpy as np

from cobayes.compute import Bools, Ints, kernel
from cobayes.model.logic.program import NONE, Program
from cobayes.model.maths.grouped import runs_of, starts_of
from cobayes.model.maths.linking import lowest_linked


def components(program: Program) -> Ints:
    """For each node, the lowest node that derivations and groups connect it with."""
    groups = program.groups
    first = groups.members[groups.starts[:-1]]
    guarded = groups.guard != NONE
    left = [program.head[runs_of(program.starts)], first[runs_of(groups.starts)], first[guarded]]
    right = [program.premises, groups.members, groups.guard[guarded]]
    return lowest_linked(np.concatenate(left), np.concatenate(right), program.n_nodes)


def strata(program: Program) -> Ints:
    """For each node, a rank above those of its premises; the nodes of a cycle share one."""
    program = program.by_head()
    rank = np.full(program.n_nodes, NONE)
    work = np.zeros((5, program.n_nodes), np.int64)
    _tarjan(program.starts[program.node_starts], program.premises, rank, tuple(work))
    return rank


def depths(program: Program) -> Ints:
    """For each node, the steps of its shortest proof when every derivation fires, or NONE."""
    users = runs_of(program.starts)[np.argsort(program.premises, kind="stable")]
    bounds = starts_of(np.bincount(program.premises, minlength=program.n_nodes))
    return _spread(
        program.n_nodes,
        program.head[np.diff(program.starts) == 0],
        bounds,
        users,
        program.head,
        np.diff(program.starts),
    )


def needed(program: Program, wanted: Ints) -> Bools:
    """The nodes `wanted`, and all from which they can be derived."""
    program = program.by_head()
    edges = len(program.premises)
    bounds, waiting = program.starts[program.node_starts], np.ones(edges, np.int64)
    depth = _spread(program.n_nodes, wanted, bounds, np.arange(edges), program.premises, waiting)
    return np.asarray(depth != NONE)


def _spread(n: int, seeds: Ints, bounds: Ints, links: Ints, target: Ints, waiting: Ints) -> Ints:
    seeds = np.flatnonzero(np.bincount(seeds, minlength=n))
    depth, queue = np.full(n, NONE), np.zeros(n, np.int64)
    depth[seeds], queue[: len(seeds)] = 0, seeds
    _breadth_first(bounds, links, target, waiting, depth, queue, len(seeds))
    return depth


@kernel
def _breadth_first(
    bounds: Ints, links: Ints, target: Ints, waiting: Ints, depth: Ints, queue: Ints, end: int
) -> None:
    """Fill `depth`: a link reaches its target once `waiting` of its sources are reached."""
    at = 0
    while at < end:
        node = queue[at]
        at += 1
        for entry in range(bounds[node], bounds[node + 1]):
            link = links[entry]
            waiting[link] -= 1
            if waiting[link] == 0 and depth[target[link]] == NONE:
                depth[target[link]] = depth[node] + 1
                queue[end] = target[link]
                end += 1


@kernel
def _tarjan(bounds: Ints, targets: Ints, rank: Ints, work: tuple[Ints, ...]) -> None:
    """Fill `rank` with Tarjan's strongly connected components, without recursion."""
    visit, low, followed, path, pending = work
    visits = ranks = n_pending = 0
    for start in range(len(rank)):
        top = 0 if visit[start] == 0 else -1
        path[0] = start
        while top >= 0:
            node = path[top]
            if visit[node] == 0:
                visits += 1
                visit[node] = low[node] = visits
                pending[n_pending] = node
                n_pending += 1
            edge = bounds[node] + followed[node]
            if edge < bounds[node + 1]:
                target = targets[edge]
                if visit[target] == 0:  # the edge is looked at again on the way back
                    top += 1
                    path[top] = target
                    continue
                if rank[target] == NONE and low[target] < low[node]:
                    low[node] = low[target]
                followed[node] += 1
                continue
            top -= 1
            if low[node] == visit[node]:
                while rank[node] == NONE:
                    n_pending -= 1
                    rank[pending[n_pending]] = ranks
                ranks += 1
