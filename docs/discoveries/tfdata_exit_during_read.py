"""TensorFlow 2.22.0: a script never exits if a parallel map is inside numpy_function."""

import subprocess
import sys

SCRIPT = """
import functools, time
import tensorflow as tf

sleep = functools.partial(tf.numpy_function, time.sleep, Tout=[])
seconds = tf.data.Dataset.from_tensor_slices(tf.constant([0, 0, 3, 3], tf.float64))
batches = iter(seconds.map(lambda one: (sleep([one]), one)[1], num_parallel_calls=2).prefetch(2))
next(batches)
time.sleep(1)
print("the script has ended", flush=True)
"""

with subprocess.Popen([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE) as script:
    assert script.stdout.readline()
    try:
        script.wait(30)
    except subprocess.TimeoutExpired:
        script.kill()
        sys.exit("the process was still there 30 s after the script's last line")
