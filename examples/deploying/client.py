"""Asks a server about two images. After export.py:

tf2iree serve versions --name stripes &
python client.py http://127.0.0.1:8501/v1/models/stripes
"""

import json
import sys
import urllib.request

horizontal = [[[float(y % 8 < 4)]] * 64 for y in range(64)]
vertical = list(zip(*horizontal, strict=True))

body = json.dumps({"instances": [horizontal, vertical]}).encode()
with urllib.request.urlopen(f"{sys.argv[1]}:predict", body) as response:
    for scores in json.load(response)["predictions"]:
        print("horizontal" if scores[0] > scores[1] else "vertical")
