import base64
import gzip

from tests.support.expressions import data_of


def test_base64gzip_is_gzip_of_the_text():
    text = "résumé of the same words\n" * 5000
    assert gzip.decompress(base64.b64decode(data_of("base64gzip(text)", text=text))).decode() == text
