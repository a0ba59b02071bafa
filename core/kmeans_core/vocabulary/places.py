"""Lists the words that tell a latitude from a longitude, which their values alone cannot."""

from kmeans_core.vocabulary.folding import folded_words

LATITUDES = folded_words("lat, latitude, latitud, latitudine, breitengrad, breedtegraad")
LONGITUDES = folded_words(
    "lon, lng, long, longitude, longitud, longitudine, langengrad, laengengrad, lengtegraad"
)
