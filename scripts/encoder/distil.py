"""Distil a sentence-transformers model into a Model2Vec folder that fits Remit's 10 MB.

The vocabulary is built for the job: English words, technical words counted in --text, Chinese and
Japanese words, and the commonest pieces of other languages. See docs/model.md for the recipe.
"""

import argparse
import collections
import json
import pathlib
import re

import numpy as np
import torch
from jsonl import records, strings
from model2vec import StaticModel
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoModel, AutoTokenizer

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# internal/embed/pack recognises this exact pattern, and internal/embed/words.go implements it.
CJK_RUN = "[\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u4e00-\u9fff]{1,32}"
CJK = re.compile(CJK_RUN)
OTHER = re.compile("[a-z\u00df-\u00f6\u00f8-\u00ff\u0430-\u044f\u0451\uac00-\ud7a3]+")
CJK_PIECES, OTHER_PIECES, TECHNICAL_WORDS = 18500, 12000, 1500
SIF, RIDGE = 1e-3, 100
# A hash or a made-up name falls into many inner pieces, which would drown the words around it.
INNER_WEIGHT = 0.5


def tokenizer_for(ids: dict[str, int]) -> Tokenizer:
    tok = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    bert = normalizers.BertNormalizer(handle_chinese_chars=False, strip_accents=False, lowercase=True)
    tok.normalizer = normalizers.Sequence([normalizers.NFKC(), bert])
    runs = pre_tokenizers.Split(Regex(CJK_RUN), "isolated")
    tok.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.BertPreTokenizer(), runs])
    return tok


def technical_words(files: list[list[str]], known: dict[str, int]) -> list[str]:
    """Words that three or more files use, so that no one project's names get a row."""
    uses: collections.Counter[str] = collections.Counter()
    spread: collections.Counter[str] = collections.Counter()
    for texts in files:
        counts = collections.Counter(w for t in texts for w in set(re.findall("[a-z]{3,16}", t.lower())))
        uses.update({w: n**0.5 for w, n in counts.items()})
        spread.update(counts.keys())
    ranked = sorted(uses, key=lambda w: (-uses[w], w))
    return [w for w in ranked if spread[w] >= 3 and w not in known][:TECHNICAL_WORDS]


def vocabulary(files: list[list[str]]) -> dict[str, int]:
    """Map each piece to its frequency rank within its own language."""
    ranks = {}
    english = AutoTokenizer.from_pretrained(ENGLISH).get_vocab()
    for piece in sorted(english, key=english.get):
        bare = piece.removeprefix("##")
        if piece.isascii() and not re.fullmatch(r"\[.+\]", piece) and (len(bare) == 1 or bare.isalnum()):
            ranks[piece] = 20 if len(bare) == 1 else max(english[piece] - english["the"], 0) + 1
    for i, word in enumerate(technical_words(files, ranks)):
        ranks[word] = 2000 + i
    source = json.loads(AutoTokenizer.from_pretrained(MULTILINGUAL).backend_tokenizer.to_str())
    cjk = other = 0
    for piece, _ in sorted(source["model"]["vocab"], key=lambda p: -p[1]):
        bare = piece.lstrip("▁").lower()
        if CJK.fullmatch(bare):
            if bare not in ranks and cjk < CJK_PIECES:
                cjk += 1
                ranks[bare] = cjk // 2 + 1  # Chinese and Japanese share this count
        elif OTHER.fullmatch(bare):
            name = bare if piece[0] == "▁" or piece[0].isupper() else "##" + bare
            if name not in ranks and other < OTHER_PIECES:
                other += 1
                ranks[name] = other // 10 + 10  # and some ten languages share this one
    return dict(sorted(ranks.items(), key=lambda item: item[1]))  # common rows share pages


class Teacher:
    def __init__(self, name: str) -> None:
        self.tok = AutoTokenizer.from_pretrained(name)
        self.model = AutoModel.from_pretrained(name).eval()

    def piece_ids(self, piece: str) -> list[int]:
        if piece.startswith("##") or CJK.fullmatch(piece):
            for spelling in (piece, piece.removeprefix("##")):
                if (found := self.tok.convert_tokens_to_ids(spelling)) != self.tok.unk_token_id:
                    return [self.tok.cls_token_id, found, self.tok.sep_token_id]
        return self.tok(piece.removeprefix("##"))["input_ids"]

    @torch.inference_mode()
    def embed(self, sequences: list[list[int]]) -> np.ndarray:
        """Mean-pool each sequence, batching those of one length so that nothing is padded."""
        out = np.zeros((len(sequences), self.model.config.hidden_size), np.float32)
        by_length = collections.defaultdict(list)
        for i, ids in enumerate(sequences):
            by_length[len(ids)].append(i)
        for length, members in by_length.items():
            step = 1536 // length
            for at in range(0, len(members), step):
                batch = members[at : at + step]
                with torch.autocast("cpu", torch.bfloat16):
                    states = self.model(torch.tensor([sequences[i] for i in batch])).last_hidden_state
                out[batch] = states.float().mean(1).numpy()
        return out


def join(first: np.ndarray, second: np.ndarray, english: np.ndarray) -> np.ndarray:
    """Set an English teacher's vectors beside a multilingual one's.

    The English teacher cannot read the other languages, so its half of their rows is predicted
    from the first half, by a ridge regression fitted on the English pieces.
    """
    x, y = first - first[english].mean(0), second - second[english].mean(0)
    y *= x[english].std() / y[english].std()
    gram = x[english].T @ x[english] + RIDGE * np.eye(x.shape[1])
    y[~english] = x[~english] @ np.linalg.solve(gram, x[english].T @ y[english])
    return np.hstack([x, y])


def reduce(vectors: np.ndarray, ranks: dict[str, int], dim: int) -> np.ndarray:
    """Whiten the main components, and weigh each row by how rare Zipf's law says it is."""
    share = 1 / (np.array(list(ranks.values())) + 1) / 10
    weights = SIF / (SIF + share) * [INNER_WEIGHT if piece.startswith("##") else 1 for piece in ranks]
    centred = vectors - vectors.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return centred @ (axes[:, -dim:] / np.sqrt(variances[-dim:]))[:, ::-1] * weights[:, None]


def assemble(pieces: dict[str, int], rows: np.ndarray, teacher: str) -> StaticModel:
    """Give CJK pieces one row in both positions, and unknown CJK characters the zero row.

    WordPiece drops a whole word that holds one unknown character, and a run is many words.
    """
    row_of = {"[UNK]": len(rows)} | {piece: i for i, piece in enumerate(pieces)}
    for char in filter(CJK.fullmatch, map(chr, range(0x3000, 0xA000))):
        row_of.setdefault(char, len(rows))
    for piece, row in list(row_of.items()):
        bare = piece.removeprefix("##")
        if CJK.fullmatch(bare) or len(bare) == 1:
            row_of.setdefault(bare, row)
            row_of.setdefault("##" + bare, row)
    return StaticModel(
        np.vstack([rows, np.zeros_like(rows[:1])]).astype(np.float32),
        tokenizer_for({piece: i for i, piece in enumerate(row_of)}),
        config={"tokenizer_name": teacher},
        normalize=True,
        token_mapping=np.array(list(row_of.values())),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teacher", default=MULTILINGUAL, help="a name on huggingface.co, or a folder")
    parser.add_argument("--english", default=ENGLISH, help="a second teacher for English; empty for none")
    parser.add_argument("--text", nargs="*", default=[], help="JSONL files of technical text")
    parser.add_argument("--dim", type=int, default=128)
    parser.add_argument("--out", type=pathlib.Path, required=True)
    args = parser.parse_args()

    ranks = vocabulary([list(strings(records(path))) for path in args.text])
    names = [name for name in (args.teacher, args.english) if name]
    views = [t.embed([t.piece_ids(piece) for piece in ranks]) for t in map(Teacher, names)]
    vectors = join(views[0], views[1], np.array([piece.isascii() for piece in ranks])) if args.english else views[0]
    assemble(ranks, reduce(vectors, ranks, args.dim), " and ".join(names)).save_pretrained(args.out)


if __name__ == "__main__":
    main()
