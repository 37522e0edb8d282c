"""Checks, times and compares Python workloads, as the harness command does for CUDA's."""

from harness._run import Result, run
from harness._workload import Error, Skip, Workload, workload

__all__ = ["Error", "Result", "Skip", "Workload", "run", "workload"]
