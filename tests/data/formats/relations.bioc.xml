<collection><document><id>note</id>
<passage><offset>0</offset><text>Perú y Chile.</text>
<annotation id="1"><infon key="type">PAIS</infon><infon key="Negation">true</infon><location offset="0" length="5"/><text>Perú</text></annotation>
</passage><passage><offset>15</offset><text>España del sur.</text>
<annotation id="2"><infon key="type">PAIS</infon><location offset="15" length="7"/><location offset="27" length="3"/></annotation>
</passage>
<relation><infon key="type">Near</infon><node refid="1" role="Arg1"/><node refid="2" role="Arg2"/></relation>
<relation><infon key="type">Same</infon><infon key="entity1">D1</infon><infon key="entity2">D2</infon></relation>
</document></collection>
