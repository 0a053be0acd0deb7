"""Print the tokens and vectors that the model2vec package gives for a JSON list of texts on stdin.

    reference.py FOLDER [NAME]

With NAME, first fill FOLDER with that model's real tokenizer and random vectors and weights.
"""

import json
import sys

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer

folder = sys.argv[1]
if len(sys.argv) > 2:
    tokenizer = Tokenizer.from_pretrained(sys.argv[2])
    tokenizer.no_padding()
    random, count = np.random.default_rng(0), tokenizer.get_vocab_size()
    vectors = random.normal(size=(count, 30)).astype(np.float16)
    StaticModel(vectors, tokenizer, weights=random.uniform(0.01, 1, count)).save_pretrained(folder)

model = StaticModel.from_pretrained(folder, normalize=True, max_length=None)
texts = json.load(sys.stdin.buffer)
for text, ids, vector in zip(texts, model.tokenize(texts), model.encode(texts), strict=True):
    rounded = [round(float(x), 4) for x in vector]
    print(json.dumps({"text": text, "ids": ids, "vector": rounded}, separators=(",", ":")))
