"""Kernels for GPUs, and the passes that mend what IREE makes of them.

IREE's GPU pipelines fail on unknown sizes, loops in a body and several results, each in its own
way. These kernels take any of them, and are the same code on Vulkan and on CUDA.
"""
