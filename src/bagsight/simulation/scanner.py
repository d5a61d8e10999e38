"""A dual-energy scanner: Beer-Lambert attenuation at two energies, photon noise, and pseudo-colour."""

import cv2
import numpy as np

ORGANIC, ALUMINIUM, STEEL = range(3)
# Linear attenuation in 1/mm at about 60 and 110 keV, for each material. Steel's includes beam hardening.
ATTENUATION_PER_MM = np.array([[0.0206, 0.0166], [0.075, 0.044], [0.62, 0.21]], np.float32)
PHOTONS = 6000
# The ratio of the two attenuations rises with the atomic number, and picks the hue: orange, green, blue.
_RATIOS = [1.3, 1.75, 2.3]
_ABSORPTION = np.array([[0.22, 1.1, 3.0], [1.9, 0.62, 2.0], [3.2, 1.15, 0.42]], np.float32)


def scan(thickness_mm: np.ndarray, rng: np.random.Generator, air_level: int = 255) -> np.ndarray:
    """The picture of a (height, width, material) stack of thicknesses."""
    photons = cv2.GaussianBlur(PHOTONS * np.exp(-thickness_mm @ ATTENUATION_PER_MM), (0, 0), 0.55)
    counted = photons + np.sqrt(photons) * rng.standard_normal(photons.shape, dtype=np.float32)
    attenuation = -np.log(np.maximum(counted, 2) / PHOTONS)
    low, high = cv2.GaussianBlur(attenuation, (0, 0), 0.7).transpose(2, 0, 1)
    ratio = (low + 0.03 * _RATIOS[0]) / np.maximum(high + 0.03, 1e-3)
    absorption = np.stack([np.interp(ratio, _RATIOS, channel) for channel in _ABSORPTION.T], axis=2)
    depth = np.maximum(attenuation[..., 1:], 0) ** 0.85
    return np.rint(air_level * np.exp(-depth * absorption)).astype(np.uint8)
